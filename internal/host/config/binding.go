package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A binding ties a setting to its field of Config.
type binding struct {
	write func(value string) error // its error completes the sentence "it must be ..."
	show  func() string
	adds  bool // every source adds to the field, where otherwise the strongest wins
}

// into binds a field that holds one parsed value.
func into[T any](field *T, parse parser[T]) binding {
	write := func(value string) error {
		parsed, err := parse(strings.TrimSpace(value))
		if err != nil {
			return err
		}
		*field = parsed
		return nil
	}
	return binding{write: write, show: show(field)}
}

// pathInto binds a field that holds a file's path.
func (l *loader) pathInto(field *string) binding {
	write := func(value string) error {
		name := l.resolve(value)
		if value == "" || name == "." || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			return errors.New("the path of a file outside .git")
		}
		*field = name
		return nil
	}
	return binding{write: write, show: show(field)}
}

// switchTo binds a flag that stands for one value of a setting.
func switchTo(field *string, choice string) binding {
	write := func(value string) error {
		on, err := boolean(value)
		if on {
			*field = choice
		}
		return err
	}
	return binding{write: write, show: show(field)}
}

// addTo binds a list to which every source adds.
func addTo(field *[]string, parse parser[[]string]) binding {
	write := func(value string) error {
		items, err := parse(value)
		*field = slices.Concat(*field, items)
		return err
	}
	return binding{write: write, show: show(field), adds: true}
}

func show[T any](field *T) func() string {
	return func() string {
		switch value := any(*field).(type) {
		case []string:
			return strings.Join(value, ", ")
		case time.Duration:
			return text.Duration(value)
		default:
			return fmt.Sprint(value)
		}
	}
}
