# Private code would crowd out the pages that a reader is looking for.
search: false
