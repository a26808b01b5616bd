"""Publishes each member as a ClusterProfile, of SIG Multicluster's Cluster Inventory API."""
