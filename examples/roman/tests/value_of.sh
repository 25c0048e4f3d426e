# shellcheck shell=sh
expect 1 value_of I
expect 1000 value_of M
expect error value_of Z
