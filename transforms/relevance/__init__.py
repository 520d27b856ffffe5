"""The relevance stage: how close each document is to the topic, in the vector space model."""
