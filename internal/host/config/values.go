package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/go-units"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// A parser reads a setting's value. Its error completes the sentence "it must be ...".
type parser[T any] func(string) (T, error)

func oneOf[T ~string](choices ...T) parser[T] {
	return func(value string) (T, error) {
		chosen := T(strings.ToLower(value))
		if slices.Contains(choices, chosen) {
			return chosen, nil
		}
		words := make([]string, len(choices))
		for i, choice := range choices {
			words[i] = string(choice)
		}
		return "", errors.New(strings.Join(words, " or "))
	}
}

func matching(pattern, description string) parser[string] {
	valid := lazy.Regexp(pattern)
	return func(value string) (string, error) {
		if !valid.MatchString(value) {
			return "", errors.New(description)
		}
		return value, nil
	}
}

var (
	nonEmpty   = matching(`\S`, "not empty")
	word       = matching(`^\S+$`, "a name without spaces")
	aptPackage = matching(`^[a-z0-9][a-zA-Z0-9+.:=~/-]+$`, "a list of Debian package names")
	gateName   = matching(`^[\w][\w.:/@-]{0,59}$`, "a short name of letters, digits and dashes")
	webAddress = matching(`^https?://[^\s/]\S*$`, "an http or https address")
	agentName  = oneOf(agents.Names()...)
)

// listOf reads items between commas, and skips empty ones.
func listOf(item parser[string]) parser[[]string] {
	return func(value string) ([]string, error) {
		var items []string
		for part := range strings.SplitSeq(value, ",") {
			part = strings.TrimSpace(part)
			if part == "" {
				continue
			}
			parsed, err := item(part)
			if err != nil {
				return nil, err
			}
			items = append(items, parsed)
		}
		return items, nil
	}
}

func toolVersion(value string) (string, error) {
	if !toolchains.IsToolVersion(value) {
		names := strings.Join(toolchains.ToolNames(), ", ")
		return "", fmt.Errorf("a list of tools with their versions, such as node@22; the tools are %s", names)
	}
	return value, nil
}

// single reads the whole value as one item, commas and all.
func single(item parser[string]) parser[[]string] {
	return func(value string) ([]string, error) {
		parsed, err := item(value)
		return []string{parsed}, err
	}
}

func boolean(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	default:
		return false, errors.New("true or false")
	}
}

func isOnce(value string) (bool, error) {
	mode, err := oneOf("continuous", "once")(value)
	return mode == "once", err
}

func logLevel(value string) (string, error) {
	level := strings.Replace(strings.ToLower(value), "warning", "warn", 1)
	return oneOf("debug", "info", "warn", "error")(level)
}

func atLeast(least int) parser[int] {
	return func(value string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSuffix(value, ".0")) // as some programs write JSON
		if err != nil || n < least {
			return 0, fmt.Errorf("a whole number, %d or more", least)
		}
		return n, nil
	}
}

func featureCount(value string) (int, error) {
	n, err := atLeast(0)(value)
	if err != nil || n == 1 {
		return 0, errors.New("a number of features, 2 or more, or 0 for never")
	}
	return n, nil
}

func contextLevels(value string) (gauge.Levels, error) {
	invalid := errors.New("three rising percentages, such as [70, 85, 95]")
	var levels gauge.Levels
	parts := strings.Fields(strings.NewReplacer(",", " ", "%", " ").Replace(value))
	if len(parts) != len(levels) {
		return gauge.Levels{}, invalid
	}
	previous := 0
	for i, part := range parts {
		level, err := atLeast(previous + 1)(part)
		if err != nil || level > 100 {
			return gauge.Levels{}, invalid
		}
		levels[i] = level
		previous = level
	}
	return levels, nil
}

func dollars(value string) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64)
	if err != nil || !(n > 0 && n <= 1e9) {
		return 0, errors.New("a sum of US dollars above zero, such as 20 or 2.50")
	}
	return n, nil
}

func tokenCount(value string) (int64, error) {
	n, err := units.FromHumanSize(strings.ReplaceAll(value, "_", ""))
	isBytes := strings.HasSuffix(strings.ToLower(value), "b") // the library would not read "1b" as a billion
	if err != nil || n < 1 || isBytes {
		return 0, errors.New("a number above zero, such as 200000, 500k or 20m")
	}
	return n, nil
}

// duration takes a bare number for seconds, as sleep does.
func duration(value string) (time.Duration, error) {
	d, err := time.ParseDuration(value)
	if err != nil {
		d, err = time.ParseDuration(value + "s")
	}
	if err != nil || d < 0 {
		return 0, errors.New("a time such as 90s, 30m or 2h")
	}
	return d, nil
}

// timeLimit is a duration above zero.
func timeLimit(value string) (time.Duration, error) {
	d, err := duration(value)
	if err == nil && d == 0 {
		err = errors.New("more than zero")
	}
	return d, err
}

func imageRef(value string) (string, error) {
	if _, err := reference.ParseAnyReference(value); err != nil {
		return "", errors.New("an image's name, such as debian:trixie")
	}
	return value, nil
}

// imageName drops a tag, since the tag is a hash.
func imageName(value string) (string, error) {
	named, err := reference.ParseNormalizedNamed(value)
	if err != nil {
		return "", errors.New("an image's name in lower case, such as ralph-box")
	}
	return reference.FamiliarName(named), nil
}

// byteSize takes the forms that docker run does.
func byteSize(value string) (int64, error) {
	const least = 64 << 20
	size, err := units.RAMInBytes(value)
	if err != nil || size < least {
		return 0, errors.New("a size such as 512m or 4g, and at least 64m")
	}
	return size, nil
}

func cpuCount(value string) (float64, error) {
	n, err := strconv.ParseFloat(value, 64)
	if err != nil || !(n >= 0.01 && n <= 4096) {
		return 0, errors.New("a number such as 2 or 0.5")
	}
	return n, nil
}

func hostPattern(value string) (string, error) { return value, proxy.CheckHost(value) }

// installCommand takes false for off, since YAML makes that the obvious way to write it.
func installCommand(value string) (string, error) {
	if on, err := boolean(value); err == nil && !on {
		return gate.Off, nil
	}
	return nonEmpty(value)
}
