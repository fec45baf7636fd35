"""Copying a whole store into one zip file, and filling a store from one."""
