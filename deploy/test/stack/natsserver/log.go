package natsserver

import (
	"fmt"
	"log"
	"os"
	"sync/atomic"
)

// logFile replaces the server's own logger, whose Fatalf would end the whole process.
type logFile struct {
	file   *os.File
	logger *log.Logger
	fatal  atomic.Pointer[error]
}

func openLog(path, server string) (*logFile, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, fmt.Errorf("opening NATS's log: %w", err)
	}
	if server != "" {
		server += " "
	}
	return &logFile{file: file, logger: log.New(file, server, log.LstdFlags|log.Lmicroseconds)}, nil
}

func (l *logFile) Noticef(format string, v ...any) { l.logger.Printf("[INF] "+format, v...) }
func (l *logFile) Warnf(format string, v ...any)   { l.logger.Printf("[WRN] "+format, v...) }
func (l *logFile) Errorf(format string, v ...any)  { l.logger.Printf("[ERR] "+format, v...) }
func (l *logFile) Debugf(format string, v ...any)  { l.logger.Printf("[DBG] "+format, v...) }
func (l *logFile) Tracef(format string, v ...any)  { l.logger.Printf("[TRC] "+format, v...) }

func (l *logFile) Fatalf(format string, v ...any) {
	l.logger.Printf("[FTL] "+format, v...)
	l.fatal.CompareAndSwap(nil, new(fmt.Errorf(format, v...)))
}

// failure returns the first fatal error, if there was one.
func (l *logFile) failure() error {
	if err := l.fatal.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *logFile) close() { _ = l.file.Close() }
