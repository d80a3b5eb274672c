//! Keys and other secrets stay on this machine.
