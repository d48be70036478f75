"""One call for each command. A call imports its libraries only when it runs."""
