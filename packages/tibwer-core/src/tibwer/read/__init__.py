"""Read and pair: from files and folders to a `Corpus`.

So that the command starts quickly, a module that two files of plain lines do not need is imported
within the function that first needs it. The same holds in `experiment`, `render` and `cli`.
"""
