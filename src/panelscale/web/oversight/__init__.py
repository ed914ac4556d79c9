"""The organiser's pages for a running study: progress, consensus and the report."""
