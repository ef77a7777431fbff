@"%~dp0..\node\bin\node.exe" "%~dp0..\lib\bin\rewild.js" %*
