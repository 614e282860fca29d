"""From a built-in name, a file or a ticker to a table of daily prices."""
