package cli

import (
	"encoding/json"
	"io"
)

const jsonUsage = "print the result as JSON"

// result prints a command's outcome, for a program or in words.
func result[T any](a *app, asJSON bool, value T, words string) error {
	if asJSON {
		return json.NewEncoder(a.stdout).Encode(value)
	}
	_, err := io.WriteString(a.stdout, words)
	return err
}
