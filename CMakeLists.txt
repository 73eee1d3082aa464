cmake_minimum_required(VERSION 3.20)
project(qutuner LANGUAGES CXX)
add_subdirectory(native)
