cmake_minimum_required(VERSION 3.20)
project(treefold_examples C)

find_package(treefold 0.1 REQUIRED)

add_executable(sum sum.c)
target_link_libraries(sum PRIVATE treefold::treefold)

add_executable(shards shards.c)
target_link_libraries(shards PRIVATE treefold::treefold)
