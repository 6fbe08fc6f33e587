cmake_minimum_required(VERSION 3.13)
project(host C)

find_package(segjit 0.1 REQUIRED)
add_executable(host host.c)
target_link_libraries(host PRIVATE segjit::segjit)
