"""Composes adapters and models into the product."""
