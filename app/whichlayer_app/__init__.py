"""The command line and the reports. Nothing here is public Python API."""
