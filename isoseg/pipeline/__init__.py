"""Sampling, fitting, labelling and cleaning, over tiles."""
