package cli

import (
	"encoding/json"
	"io"
)

// The help texts of --json.
const (
	jsonUsage       = "print the result as JSON"
	jsonEventsUsage = "print each event as a line of JSON"
)

// printResult prints a command's outcome to standard output: value as JSON, or else words.
func printResult[T any](a *app, asJSON bool, value T, words string) error {
	if asJSON {
		return json.NewEncoder(a.stdout).Encode(value)
	}
	_, err := io.WriteString(a.stdout, words)
	return err
}
