package task

import (
	"context"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// BuildImage makes the project's image with ralph-box in it, and pushes it if push names where.
// It returns the image's name.
func BuildImage(ctx context.Context, o command.Options, push string) (string, error) {
	o.Config.Engine = config.EngineDocker
	cmd := command.New(ctx, o)
	defer cmd.Close()
	boxes := box.NewRunner(cmd)
	defer boxes.Close()
	cmd.Events.Start(nil)
	if err := command.InOrder(
		func() error { return state.Make(cmd.State.Dir) },
		boxes.Source.SurveyCheckout,
		func() error { return images.CheckName(push) },
		boxes.Engine.Dial,
	); err != nil {
		return "", err
	}
	return boxes.Engine.BuildStandalone(boxes.Source, push)
}
