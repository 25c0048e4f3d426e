package box

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/sandbox"
)

const (
	readyTimeout = 2 * time.Minute
	readyPause   = 100 * time.Millisecond
)

// startServices starts the configured services beside a box, and returns when each is ready.
func (s *Session) startServices() error {
	services := s.cmd.Config.Services
	container, isDocker := s.running.(*sandbox.Box)
	if !isDocker {
		if len(services) > 0 {
			s.cmd.Warnf("Services need an engine, so under --engine none they must be running already")
		}
		return nil
	}
	sidecars := make([]*sandbox.Sidecar, len(services))
	failures := make([]error, len(services))
	for i, service := range services {
		spec := sandbox.Service{Name: service.Name, Image: service.Image, Command: service.Command, Env: service.Env}
		sidecars[i], failures[i] = container.StartService(s.cmd.LastingCtx, spec)
	}
	for i, service := range services {
		err := failures[i]
		if err == nil {
			err = s.awaitService(service, sidecars[i])
		}
		switch {
		case err == nil:
			s.cmd.Infof("The service %s is ready", service.Name)
		case service.IsOptional && s.cmd.Ctx.Err() == nil:
			warnOfService(s.cmd, service, err)
		default:
			return err
		}
	}
	return nil
}

func warnOfService(cmd *command.Command, service config.Service, err error) {
	cmd.Warnf("Going on without the workflow's service %s: %s",
		service.Name, text.Line(command.AsEnding(err).Message, 300))
}

func (s *Session) awaitService(service config.Service, sidecar *sandbox.Sidecar) error {
	ctx, cancel := context.WithTimeout(s.cmd.Ctx, readyTimeout)
	defer cancel()
	failed := func(how string) error {
		output := strings.TrimSpace(s.cmd.Secrets.MaskString(sidecar.Output()))
		message := fmt.Sprintf("the service %s %s:\n%s", service.Name, how, text.TrimMiddle(output, 1000))
		return &event.Ending{
			Reason:  event.WrongUse,
			Message: strings.TrimSuffix(message, ":\n"),
			Fix:     "correct its env, command, port or ready under services: in .ralph/config.yaml",
		}
	}
	for !s.isReady(ctx, service, sidecar) {
		select {
		case <-sidecar.Ended():
			return failed("ended before it was ready")
		case <-ctx.Done():
			return failed(fmt.Sprintf("was not ready after %v", readyTimeout))
		case <-time.After(readyPause):
		}
	}
	return nil
}

func (s *Session) isReady(ctx context.Context, service config.Service, sidecar *sandbox.Sidecar) bool {
	if service.Ready != "" {
		code, err := sidecar.Exec(ctx, []string{"sh", "-c", service.Ready})
		return err == nil && code == 0
	}
	ports := sidecar.Ports()
	if service.Port != 0 {
		ports = []int{service.Port}
	}
	// One open port is enough, since an image may expose some that it opens only in a cluster.
	return len(ports) == 0 || slices.ContainsFunc(ports, func(port int) bool {
		conn, err := s.Dial(port)
		return err == nil && conn.Close() == nil
	})
}
