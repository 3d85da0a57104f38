"""How a traffic edit changes each flow meter's columns, in closed form.

Only methods of tensors are used, so that reading a dataset does not import torch.
"""
