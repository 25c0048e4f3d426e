package config

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/mounts"
)

// A Port is a port of the box that is published on the host's loopback address.
type Port struct{ Host, Box int }

var variableName = matching(`^[A-Za-z_]\w*$`, "NAME or NAME=value")

// addVariable takes NAME=value, or a NAME whose value the host has.
func (l *loader) addVariable(entry string) error {
	name, value, hasValue := strings.Cut(entry, "=")
	if _, err := variableName(name); err != nil {
		return err
	}
	// A short value passes, since a project's own tests may well need a dummy key.
	if credential.IsForGateway(name) && (!hasValue || secret.IsValue(name, value)) {
		return errors.New("another variable, or a short dummy value: " +
			"the gateway adds the model's key, and the box is never given it")
	}
	if !hasValue {
		l.FromHost = append(l.FromHost, name)
		value, hasValue = os.LookupEnv(name)
	}
	if hasValue {
		l.Env = append(l.Env, name+"="+value)
	}
	return nil
}

// addMount replaces an earlier mount of the same target.
func (l *loader) addMount(value string) error {
	m, err := mounts.Parse(value)
	if err != nil {
		return err
	}
	if m.Source == "~" {
		m.Source = "~/"
	}
	m.Source = l.absolute(m.Source)
	l.Mounts = slices.DeleteFunc(l.Mounts, func(old mounts.Mount) bool { return old.Target == m.Target })
	l.Mounts = append(l.Mounts, m)
	return nil
}

func portNumber(value string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(value), 10, 16)
	if err != nil || n == 0 {
		return 0, errors.New("a port's number")
	}
	return int(n), nil
}

// addPort replaces an earlier use of the same port of the host.
func (l *loader) addPort(value string) error {
	outer, inner, both := strings.Cut(value, ":")
	if !both {
		inner = outer
	}
	host, hostErr := portNumber(outer)
	box, boxErr := portNumber(inner)
	if hostErr != nil || boxErr != nil {
		return errors.New("PORT or HOST_PORT:BOX_PORT")
	}
	l.Publish = slices.DeleteFunc(l.Publish, func(old Port) bool { return old.Host == host })
	l.Publish = append(l.Publish, Port{Host: host, Box: box})
	return nil
}

func (l *loader) setCACerts(value string) error {
	names, err := listOf(nonEmpty)(value)
	l.Image.CACerts = nil
	for _, name := range names {
		l.Image.CACerts = append(l.Image.CACerts, l.absolute(name))
	}
	return err
}

// Variable returns the value that the user gives a variable in the box, or "".
func (c *Config) Variable(name string) string {
	for _, entry := range slices.Backward(c.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
