"""Whether the labels that were learned mean what they say."""
