package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/mounts"
)

// A Value is a setting as it may be printed.
type Value struct {
	Name  string
	Value string // empty if there is none
	// From is "default", "found", or each FILE:LINE, $VARIABLE and --flag that counts.
	From      string
	IsDefault bool
}

// Values returns every setting, with no secret.
func (c Config) Values() (all []Value) {
	add := func(name, value string) {
		from := strings.Join(c.origins[name], ", ")
		if name == "plan" && len(c.FoundPlans) > 0 {
			from = "found"
		}
		if from == "" && (value == "0" || value == "0s") { // which stands for no limit, or the engine's
			value = ""
		}
		all = append(all, Value{Name: name, Value: value, From: cmp.Or(from, "default"), IsDefault: from == ""})
	}
	for _, s := range settings {
		switch value := s.set.show(&c); {
		case s.of != "":
		case s.secret && !s.each && value != "":
			add(s.name(), "(hidden)")
		default:
			add(s.name(), value)
		}
	}
	for _, s := range sections {
		add(s.key, s.show(&c))
	}
	return all
}

func (s setting) name() string {
	return cmp.Or(s.of, s.key, strings.Join(s.env, ""), "--"+s.flag)
}

func (l *loader) apply(s setting, value, source string) error {
	l.source = source
	err := s.set.write(l, value)
	if err == nil {
		l.noteOrigin(s.name(), s.set.adds)
	}
	return err
}

func (l *loader) noteOrigin(name string, adds bool) {
	if !adds {
		delete(l.origins, name)
	}
	if !slices.Contains(l.origins[name], l.source) {
		l.origins[name] = append(l.origins[name], l.source)
	}
}

func shown[T any](field func(*Config) *T) func(*Config) string {
	return func(c *Config) string {
		switch value := any(*field(c)).(type) {
		case []string:
			return strings.Join(value, ", ")
		case time.Duration:
			return text.Duration(value)
		default:
			return fmt.Sprint(value)
		}
	}
}

func showEach[T any](items []T, show func(T) string) string {
	each := make([]string, len(items))
	for i, item := range items {
		each[i] = show(item)
	}
	return strings.Join(each, ", ")
}

func showMemory(c *Config) string {
	return strings.TrimPrefix(units.BytesSize(float64(c.Memory)), "0B")
}

// showVariables gives only their names.
func showVariables(c *Config) string {
	names := slices.Clone(c.FromHost)
	for _, entry := range c.Env {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}

func showMounts(c *Config) string {
	return showEach(c.Mounts, func(m mounts.Mount) string {
		if m.ReadOnly {
			return m.Source + ":" + m.Target
		}
		return m.Source + ":" + m.Target + ":rw"
	})
}

func showPorts(c *Config) string {
	return showEach(c.Publish, func(p Port) string { return fmt.Sprintf("%d:%d", p.Host, p.Box) })
}

// showServices leaves out commands and variables, which hold passwords.
func showServices(c *Config) string {
	return showEach(c.Services, func(s Service) string { return s.Name + "=" + s.Image })
}

func showPrices(c *Config) string {
	return showEach(slices.Sorted(maps.Keys(c.Prices)), func(name string) string {
		return fmt.Sprintf("%s=$%g in and $%g out", name, c.Prices[name].Input, c.Prices[name].Output)
	})
}

func showGates(c *Config) string {
	return showEach(c.Gates, func(s gate.Setting) string {
		if s.Off {
			return s.Name + "=" + gate.Off
		}
		return s.Name + "=" + cmp.Or(s.Command, s.Fix, "(adjusted)")
	})
}

// SetsProtected reports whether the user has said which branches are protected.
func (c Config) SetsProtected() bool { return len(c.origins["protected_branches"]) > 0 }
