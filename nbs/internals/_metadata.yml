# Readers search the book, the guides and the API, and not the plumbing.
search: false
