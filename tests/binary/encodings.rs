//! Files and names that are not plain UTF-8.
