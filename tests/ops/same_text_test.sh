#!/bin/sh
# Fails, and shows where, unless two files have the same text.
exec diff -u "$1" "$2"
