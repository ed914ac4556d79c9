"""The Bradley-Terry model and its checks."""
