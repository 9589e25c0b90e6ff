package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"refit.dev/deploy/compose/engine"
)

const healthy = "healthy"

// Container is one container, as Compose lists it.
type Container struct {
	ID, Service, State string
	// Health is empty for one that is not running.
	Health     string
	ExitCode   int
	Publishers []Publisher
}

// Publisher is one of a container's ports. URL is the host's address for it.
type Publisher struct {
	URL           string
	PublishedPort int
}

// Containers lists the project's containers, whether or not they are running.
func (p *Project) Containers(ctx context.Context) ([]Container, error) {
	text, err := engine.Output(p.Compose(ctx, "ps", "--all", "--format=json"))
	if err != nil {
		return nil, err
	}
	var containers []Container
	for line := range strings.Lines(text) {
		var container Container
		if err := json.Unmarshal([]byte(line), &container); err != nil {
			return nil, fmt.Errorf("reading the list of containers, which takes Compose 2.21 or later: %w", err)
		}
		containers = append(containers, container)
	}
	return containers, nil
}

func (p *Project) requireUp(ctx context.Context) error {
	containers, err := p.Containers(ctx)
	if err == nil &&
		!slices.ContainsFunc(containers, func(c Container) bool { return c.Service == Kubernetes && c.Health == healthy }) {
		return errors.New("the compose stack is not up: run make up")
	}
	return err
}
