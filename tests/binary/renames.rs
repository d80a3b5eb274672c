//! A rename or a structural replacement keeps what the program does.
