package api

import (
	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/mcpserver"
	"github.com/labstack/echo/v4"
)

// mcp serves MCP to the holders of API tokens. A browser's cookie does not open it.
func (s *server) mcp() echo.HandlerFunc {
	tools := &mcpserver.Server{
		Workspace: s.Workspace, Version: s.Version, MaxRequestBytes: maxRequestBytes,
		Explain: func(err error) string { return s.failure(err).Detail },
	}
	return s.guard(func(c echo.Context) error {
		req := c.Request()
		if auth.Bearer(req.Header) == "" {
			c.Response().Header().Set("WWW-Authenticate", "Bearer")
			return auth.ErrUnknown
		}
		tools.Serve(c.Response(), req, callerOf(req.Context()).User)
		return nil
	})
}
