"""The columns that each flow meter writes, and how its files spell them."""
