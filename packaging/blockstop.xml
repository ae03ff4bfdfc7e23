<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-blockstop">
    <comment>Blockstop recording or demo</comment>
    <sub-class-of type="text/plain"/>
    <icon name="blockstop"/>
    <glob pattern="*.blockstop"/>
  </mime-type>
</mime-info>
