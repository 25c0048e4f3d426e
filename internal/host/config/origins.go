package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker/go-units"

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

// hidden is shown in place of a secret.
const hidden = "(hidden)"

// Values returns every setting, with no secret.
func (c Config) Values() []Value {
	var all []Value
	l := &loader{Config: c}
	for _, s := range l.bindSettings() {
		if s.aliasOf != "" {
			continue
		}
		value := s.value.show()
		if s.secret && !s.repeatable && value != "" { // a list of variables shows only their names
			value = hidden
		}
		all = append(all, c.withOrigin(s.name(), value))
	}
	for _, s := range sections {
		all = append(all, c.withOrigin(s.key, s.show(&c)))
	}
	return all
}

func (c Config) withOrigin(name, value string) Value {
	if name == "plan" && len(c.FoundPlans) > 0 {
		return Value{Name: name, Value: value, From: "found"}
	}
	if from := c.Origin(name); from != "" {
		return Value{Name: name, Value: value, From: from}
	}
	if value == "0" || value == "0s" { // a default of zero stands for no limit, or for the engine's
		value = ""
	}
	return Value{Name: name, Value: value, From: "default", IsDefault: true}
}

// setOrigin records the current source as the only one that counts for a setting.
func (l *loader) setOrigin(name string) { l.origins[name] = []string{l.source} }

// addOrigin records the current source as one of those that count for a setting.
func (l *loader) addOrigin(name string) {
	if !slices.Contains(l.origins[name], l.source) {
		l.origins[name] = append(l.origins[name], l.source)
	}
}

func showEach[T any](items []T, describe func(T) string) string {
	each := make([]string, len(items))
	for i, item := range items {
		each[i] = describe(item)
	}
	return strings.Join(each, ", ")
}

func (c *Config) showMemory() string {
	if c.Memory == 0 {
		return ""
	}
	return units.BytesSize(float64(c.Memory))
}

// showVariables gives only their names.
func (c *Config) showVariables() string {
	names := slices.Clone(c.FromHost)
	for _, entry := range c.Env {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

func (c *Config) showMounts() string {
	return showEach(c.Mounts, func(m mounts.Mount) string {
		if m.ReadOnly {
			return m.Source + ":" + m.Target
		}
		return m.Source + ":" + m.Target + ":rw"
	})
}

func (c *Config) showPorts() string {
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

// Origin returns each FILE:LINE, $VARIABLE and --flag that counts for a setting.
func (c Config) Origin(name string) string { return strings.Join(c.origins[name], ", ") }
