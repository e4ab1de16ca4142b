-- Keeps Neovim's buffers and filewright in step. It needs Neovim 0.11 or later.
-- Usage: local filewright = dofile("neovim.lua") in init.lua, and then filewright.request("run_tool", params, callback)

local function modified_files()
  local buffers = {}
  for _, info in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    if info.name ~= "" and vim.bo[info.bufnr].buftype == "" then buffers[info.name] = info.bufnr end
  end
  return buffers
end

-- A buffer is saved only while its file is as Neovim last read or wrote it. Otherwise the user must choose.
local times = {}
local function time_of(path) return (vim.uv.fs_stat(path) or {}).mtime end
vim.api.nvim_create_autocmd({ "BufReadPost", "BufWritePost" }, {
  callback = function(event) times[event.buf] = time_of(vim.api.nvim_buf_get_name(event.buf)) end,
})

local function save(path)
  local buffer = modified_files()[path]
  if buffer and vim.deep_equal(times[buffer], time_of(path)) then
    pcall(vim.api.nvim_buf_call, buffer, function() vim.cmd("silent update") end)
  end
  return modified_files()[path] == nil
end

local function reload()
  for _, info in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
    if info.changed == 0 and time_of(info.name) then vim.cmd.checktime(info.bufnr) end
  end
end

-- Neovim's client for language servers speaks plain JSON-RPC.
local filewright = vim.lsp.rpc.start({ "filewright", "serve" }, {
  server_request = function(method, params)
    if method == "save_files" then return { saved = vim.tbl_filter(save, params.paths) } end
  end,
  notification = function(method)
    if method == "files_changed" then reload() end
  end,
})

local last_sent
local function send_state()
  local unsaved = vim.fn.sort(vim.tbl_keys(modified_files()))
  if not vim.deep_equal(unsaved, last_sent) then filewright.notify("editor_state", { unsaved = unsaved }) end
  last_sent = unsaved
end

local events = { "BufModifiedSet", "BufWritePost", "BufUnload", "BufFilePost" }
vim.api.nvim_create_autocmd(events, { callback = vim.schedule_wrap(send_state) })
send_state()

return {
  request = function(method, params, callback)
    -- Neovim has no event for a change to a buffer that is not shown.
    send_state()
    return filewright.request(method, params, callback)
  end,
}
