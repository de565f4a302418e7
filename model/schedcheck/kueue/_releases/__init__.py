"""The modelled releases."""
