"""How each meter writes its tables: spellings, headerless orders, and faults to mend."""
