# The installed library and its headers.
