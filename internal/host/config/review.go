package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// The values of Review.Switch.
const (
	ReviewOn  = "on"
	ReviewOff = "off"
)

// Review is who reads work before it is committed. Each field is empty unless a setting gives it.
type Review struct{ Switch, Agent, Model string }

func (l *loader) reviewSettings() []setting {
	return []setting{
		{
			key: "review", env: []string{"RALPH_REVIEW"}, flag: "review",
			usage: "`on` or off: have a fresh agent review each feature (default on, but off for custom and manual)",
			value: into(&l.Review.Switch, onOrOff),
			// A project may choose, as it chooses its gates, but may not overrule the user.
			harmless: func(old *Config) bool { return old.Review.Switch == "" || old.Review == l.Review },
		},
		{
			// This needs trust, since it can send the source to another vendor.
			key: "review_agent", env: []string{"RALPH_REVIEW_AGENT"}, flag: "review-agent", commands: ForImage,
			usage: "the `name` of the agent that reviews (default: the one that built the work)",
			value: into(&l.Review.Agent, agentName),
		},
		{
			key: "review_model", env: []string{"RALPH_REVIEW_MODEL"}, flag: "review-model",
			usage: "the reviewer's `model` (default: the builder's)",
			value: into(&l.Review.Model, word),
			// A name such as openai/gpt-5 chooses a vendor too.
			harmless: func(*Config) bool { return !strings.Contains(l.Review.Model, "/") },
		},
	}
}

func onOrOff(value string) (string, error) {
	switch isOn, err := boolean(value); {
	case err != nil:
		return "", errors.New("on or off")
	case isOn:
		return ReviewOn, nil
	default:
		return ReviewOff, nil
	}
}

// Builders returns the configured agent, and then its fallback if it has one.
func (c Config) Builders() []link.Agent {
	builders := []link.Agent{{Name: c.Agent, Command: c.AgentCmd, Model: c.Model, Args: c.AgentArgs}}
	if c.FallbackAgent != "" {
		builders = append(builders, link.Agent{Name: c.FallbackAgent, Command: c.AgentCmd, Model: c.FallbackModel})
	}
	return builders
}

// IsReviewed reports whether a builder's work gets a review.
func (c Config) IsReviewed(builder link.Agent) bool {
	if !c.RunGates || c.Review.Switch == ReviewOff {
		return false
	}
	isAskedFor := c.Review != Review{}
	return isAskedFor || builder.Name != link.AgentCustom && builder.Name != link.AgentManual
}

// Reviewers returns the agents that may review a run's work, the preferred one first. They are the builders
// themselves, unless a setting names another agent or model.
func (c Config) Reviewers() []link.Agent {
	reviewers := slices.DeleteFunc(c.Builders(), func(builder link.Agent) bool { return !c.IsReviewed(builder) })
	if len(reviewers) == 0 {
		return nil
	}
	if name := c.Review.Agent; name != "" {
		named := link.Agent{Name: name, Command: c.AgentCmd}
		if i := slices.IndexFunc(reviewers, func(builder link.Agent) bool { return builder.Name == name }); i >= 0 {
			named = reviewers[i]
		}
		reviewers = []link.Agent{named}
	}
	reviewers[0].Model = cmp.Or(c.Review.Model, reviewers[0].Model)
	return reviewers
}

// Reviewer names the preferred reviewer for people, or returns "" if no work is reviewed.
func (c Config) Reviewer() string {
	if reviewers := c.Reviewers(); len(reviewers) > 0 {
		return reviewers[0].String()
	}
	return ""
}

// AgentNames names each agent that a run may start. A name may repeat.
func (c Config) AgentNames() (names []string) {
	for _, agent := range slices.Concat(c.Builders(), c.Reviewers()) {
		names = append(names, agent.Name)
	}
	return names
}
