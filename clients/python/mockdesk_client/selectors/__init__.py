"""Selectors, which propose a call with a confidence and execute nothing, and the cascade that gates them."""
