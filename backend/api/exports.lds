{
  global: treefold_*;
  local: *;
};
