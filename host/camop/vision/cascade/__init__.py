"""The Haar detector that stands in for the network. models/cascade.md describes it."""
