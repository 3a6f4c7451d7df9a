"""The linear n-gram model that stands beside the network, and how it is trained."""
