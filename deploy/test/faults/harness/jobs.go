package harness

import (
	"context"
	"sync"
)

// RunJobs runs the jobs, in order, on the given number of parallel players. Each player runs one job at a time, and
// is closed at the end.
func RunJobs[Job, Player any, P interface {
	*Player
	Close()
}](ctx context.Context, players int, jobs []Job, play func(P, Job)) {
	queue := make(chan Job, len(jobs))
	for _, job := range jobs {
		queue <- job
	}
	close(queue)
	var playing sync.WaitGroup
	for range players {
		playing.Go(func() {
			player := P(new(Player))
			defer player.Close()
			for job := range queue {
				if ctx.Err() != nil {
					return
				}
				play(player, job)
			}
		})
	}
	playing.Wait()
}
