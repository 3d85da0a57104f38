"""The one streaming reader of flow tables.

`archives` opens files, `formats` parses them in blocks, `plan` matches their headers with a
layout, `cleaning` turns each block into numbers and families, and `reservoir` keeps a sample.
"""
