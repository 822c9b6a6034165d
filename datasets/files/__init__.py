"""Reading pictures, text and tables, within limits and with errors that name the file."""
