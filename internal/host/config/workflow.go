package config

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/workflow"
)

// A Workflow is what the project's CI sets up for its tests, as far as no setting says otherwise.
type Workflow struct {
	File      string
	Variables []string // the names of those that were added to the settings
	Packages  []string
	Services  []Service
	// IsTrusted means that the user allows the packages and the services. Without that they are left out.
	IsTrusted bool
}

// AddWorkflow takes a job's variables, and notes what else it needs.
func (c *Config) AddWorkflow(job workflow.Job) {
	if !c.UseWorkflow {
		return
	}
	c.Workflow.File = job.File
	fromJob := loader{}
	for _, entry := range job.Env {
		name, _, _ := strings.Cut(entry, "=")
		if !c.HasVariable(name) && fromJob.addVariable(entry) == nil {
			c.Workflow.Variables = append(c.Workflow.Variables, name)
		}
	}
	c.Env = slices.Concat(fromJob.Env, c.Env)

	if c.Engine != EngineDocker {
		return
	}
	if c.Image.Ref == "" {
		c.Workflow.Packages = slices.DeleteFunc(slices.Clone(job.Packages), func(name string) bool {
			return slices.Contains(c.Image.Packages, name)
		})
	}
	if len(c.Services) > 0 { // the user has said which there are
		return
	}
	for _, s := range job.Services {
		_, nameErr := serviceName(s.Name)
		if image, err := imageRef(s.Image); err == nil && nameErr == nil {
			service := Service{Name: s.Name, Image: image, Env: s.Env, Ready: s.Ready, IsOptional: true}
			c.Workflow.Services = append(c.Workflow.Services, service)
		}
	}
}

// HasVariable reports whether the user gives the box a variable, or has named one of the host's for it.
func (c *Config) HasVariable(name string) bool {
	if _, isSet := os.LookupEnv(name); isSet && c.Engine == EngineNone {
		return true
	}
	isIt := func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
	return slices.Contains(c.FromHost, name) || slices.ContainsFunc(c.Env, isIt)
}

// Requests lists what needs trust, as it is shown to the user.
func (w Workflow) Requests() []string {
	var requests []string
	if len(w.Packages) > 0 {
		requests = append(requests, fmt.Sprintf("%s: packages %s", w.File, strings.Join(w.Packages, ", ")))
	}
	for _, s := range w.Services {
		requests = append(requests, fmt.Sprintf("%s: the service %s, %s", w.File, s.Name, s.Image))
	}
	return requests
}

// TrustWorkflow lets the workflow's packages and services take effect.
func (c *Config) TrustWorkflow() {
	c.Workflow.IsTrusted = true
	c.Image.OptionalPackages = c.Workflow.Packages
	c.Services = slices.Concat(c.Services, c.Workflow.Services)
}

// Parts names what the workflow gives the box, and what it would give if it were trusted.
func (w Workflow) Parts() (taken, skipped []string) {
	var needTrust []string
	if len(w.Packages) > 0 {
		needTrust = append(needTrust, "the packages "+strings.Join(w.Packages, ", "))
	}
	if len(w.Services) > 0 {
		needTrust = append(needTrust, "the services "+showEach(w.Services, func(s Service) string { return s.Name }))
	}
	if len(w.Variables) > 0 {
		taken = []string{"the variables " + strings.Join(w.Variables, ", ")}
	}
	if w.IsTrusted {
		return append(taken, needTrust...), nil
	}
	return taken, needTrust
}
