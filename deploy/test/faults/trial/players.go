package trial

import (
	"context"
	"sync"
)

// Spread hands jobs out in order to so many players, each of which plays one at a time, and closes the players.
func Spread[Job, Player any, P interface {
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
