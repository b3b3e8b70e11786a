-- Runs one of Melting Pot's levels unchanged, and adds observations of its symbolic state.
local api = dofile(LEVEL .. '/init.lua')

local HEADINGS = {N = 0, E = 1, S = 2, W = 3}
local NO_RULES = {StateManager = true, Transform = true, Appearance = true, AdditionalSprites = true}
local NO_STATE = {gameObject = true, _config = true, _kwargs = true}

-- Appends "name=number" for the numbers and booleans of `fields`, and of the tables in it down to `depth`.
local function listNumbers(prefix, fields, depth, out)
  for key, value in pairs(fields) do
    local kind = type(value)
    if kind == 'number' then
      out[#out + 1] = prefix .. key .. '=' .. value
    elseif kind == 'boolean' then
      out[#out + 1] = prefix .. key .. (value and '=1' or '=0')
    elseif kind == 'table' and rawget(value, 'name') == 'Avatar' then  -- a reference to a player, counted from 1
      out[#out + 1] = prefix .. key .. '=' .. value:getIndex()
    elseif kind == 'table' and depth > 0 and not NO_STATE[key] and not rawget(value, 'gameObject') then
      listNumbers(prefix .. key .. '.', value, depth - 1, out)
    end
  end
end

local function describe(object)
  local position = object:getPosition()
  local out = {
      object.name, object:getState(), 'row=' .. position[2], 'column=' .. position[1],
      'heading=' .. HEADINGS[object:getOrientation()],
  }
  if object:hasComponent('Avatar') then
    local avatar = object:getComponent('Avatar')
    out[1] = 'players'
    out[#out + 1] = 'seat=' .. avatar:getIndex() - 1
    out[#out + 1] = 'present=' .. (avatar:isWait() and 0 or 1)
  end
  local seen = {}
  for _, component in ipairs(object:getComponents()) do
    local name = component.name
    if not NO_RULES[name] then
      seen[name] = (seen[name] or 0) + 1
      listNumbers(name .. (seen[name] > 1 and seen[name] or '') .. '.', component, 1, out)
    end
  end
  return table.concat(out, '\t')
end

local init = api.init
function api:init(kwargs)
  init(self, kwargs)
  local watched, last = {}, {}
  for _, object in ipairs(self.simulation:getAllGameObjects()) do
    if #object:getAllStates() > 1 or object == self.simulation:getSceneObject() then
      watched[#watched + 1] = object
    end
  end
  local function addText(name, func)
    table.insert(self._observations, {name = name, type = 'String', shape = {0}, func = func})
  end

  addText('SPRITE_NAMES', function() return table.concat(self._world:spriteNames(), '\n') end)
  addText('CHANGED_OBJECTS', function()
    local lines = {}
    for index, object in ipairs(watched) do
      local line = describe(object)
      if line ~= last[index] then
        lines[#lines + 1], last[index] = index .. '\t' .. line, line
      end
    end
    return table.concat(lines, '\n')
  end)

  local view = self._world:createView{layout = self.simulation:textMap().layout}
  local spec = view:observationSpec('SPRITES')
  spec.func = function(grid) return view:observation{grid = grid} end
  table.insert(self._observations, spec)
end

return api
