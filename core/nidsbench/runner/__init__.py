"""From a `Config` to stored results: choose plugins, plan tasks, and run them on workers."""
