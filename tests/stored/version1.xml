<?xml version="1.0" encoding="UTF-8"?>
<description version="1">
  <feature name="pic"/>
  <feature name="hard_float_abi">hard-float-abi</feature>
  <feature name="soft_float">soft-float</feature>
  <feature name="pointer64"/>
  <feature name="dsp"/>
  <target name="stored">
    <triples>stored</triples>
    <layout>e-p:32:32</layout>
    <cpu>generic</cpu>
    <instruction_size>4</instruction_size>
  </target>
  <cpu name="generic">
    <implies>dsp</implies>
  </cpu>
  <register name="r0"/>
  <register name="r1"/>
  <register name="r2"/>
  <register name="r3"/>
  <register name="r4"/>
  <register name="r5"/>
  <register name="r6"/>
  <register name="r7"/>
  <register name="pair">
    <name>r1:0</name>
    <part><bind name="lo" kind="r0"/><bind name="hi" kind="r1"/></part>
  </register>
  <class name="R">
    <types>i32 i1</types>
    <registers><list>r0 r1 r2 r3 r4 r5 r6 r7</list></registers>
  </class>
  <class name="PAIR">
    <types>v2i32</types>
    <registers>pair</registers>
  </class>
  <reserve><list>r5 r6 r7</list></reserve>
  <operand>
    <bind name="address" kind="i32"/>
    <form name="OFFSET" origin="version1.tdesc:29">
      <syntax>[<bind name="base" kind="R"/>, <bind name="n"><range from="0" to="1020" step="4"/></bind>]</syntax>
      <set result="value"><call name="add">base n</call></set>
    </form>
  </operand>
  <rule origin="version1.tdesc:31">
    <pattern><bind name="base" kind="R"/></pattern>
    <yields><call name="OFFSET">base 0</call></yields>
  </rule>
  <instruction origin="version1.tdesc:33">
    <syntax>move <bind name="d" kind="R"/>, <bind name="a" kind="R"/></syntax>
    <set result="d">a</set>
  </instruction>
  <instruction origin="version1.tdesc:34">
    <syntax>set <bind name="d" kind="R" type="i32"/>, <call name="hex">n</call></syntax>
    <set result="d">
      <bind name="n" kind="imm" type="i32"/>
    </set>
  </instruction>
  <instruction origin="version1.tdesc:34">
    <syntax>set <bind name="d" kind="R" type="i1"/>, <call name="hex">n</call></syntax>
    <set result="d">
      <bind name="n" kind="imm" type="i1"/>
    </set>
  </instruction>
  <instruction name="ADD" origin="version1.tdesc:36">
    <syntax>add <bind name="d" kind="R"/>, <bind name="a" kind="R"/>, <bind name="b" kind="R"/></syntax>
    <set result="d"><call name="add">a b</call></set>
  </instruction>
  <instruction name="SUB" origin="version1.tdesc:36">
    <syntax>sub <bind name="d" kind="R"/>, <bind name="a" kind="R"/>, <bind name="b" kind="R"/></syntax>
    <set result="d"><call name="sub">a b</call></set>
  </instruction>
  <instruction name="MUL" origin="version1.tdesc:36">
    <syntax>mul <bind name="d" kind="R"/>, <bind name="a" kind="R"/>, <bind name="b" kind="R"/></syntax>
    <set result="d"><call name="mul">a b</call></set>
  </instruction>
  <instruction origin="version1.tdesc:38">
    <syntax>low <bind name="d" kind="R"/>, <member name="lo">a</member><newline/>	; &lt;&amp;&gt;</syntax>
    <set result="d">
      <call name="opaque"><bind name="a" kind="PAIR"/></call>
    </set>
  </instruction>
  <group>
    <when>dsp</when>
    <instruction origin="version1.tdesc:40">
      <syntax>mac <bind name="d" kind="R"/>, <bind name="a" kind="R"/>, #<bind name="n" kind="imm"/></syntax>
      <set result="d">
        <call name="add"><bind name="sum" kind="R"/><call name="mul">a n</call></call>
      </set>
      <when>
        <call name="and"><call name="sgt">n 0</call><call name="ne">n 127</call></call>
      </when>
      <tie>d sum</tie>
      <cost>2</cost>
    </instruction>
  </group>
  <rule origin="version1.tdesc:48">
    <pattern>
      <call name="mul"><bind name="a" kind="R"/><number>4</number></call>
    </pattern>
    <yields>
      <call name="ADD"><call name="ADD" id="v1">a a</call><same as="v1"/></call>
    </yields>
  </rule>
  <expand>
    <pattern>
      <call name="srem"><bind name="a" kind="i32"/><bind name="b" kind="i32"/></call>
    </pattern>
    <yields>
      <call name="sub">
        <name>a</name>
        <call name="mul"><call name="sdiv">a b</call><name>b</name></call>
      </call>
    </yields>
  </expand>
  <library>
    <pattern><call name="sdiv">i32</call></pattern>
    <yields>__divsi3</yields>
  </library>
  <instruction origin="version1.tdesc:52">
    <syntax>load <bind name="d" kind="R"/>, <bind name="p" kind="address"/></syntax>
    <set result="d"><call name="load">p i32</call></set>
  </instruction>
  <instruction origin="version1.tdesc:53">
    <syntax>store <bind name="a" kind="R"/>, <bind name="p" kind="address"/></syntax>
    <do><call name="store">a p</call></do>
  </instruction>
  <instruction origin="version1.tdesc:54">
    <syntax>jump <bind name="target" kind="label"/></syntax>
    <do><call name="jump">target</call></do>
  </instruction>
  <instruction origin="version1.tdesc:55">
    <syntax>call <bind name="callee" kind="symbol"/></syntax>
    <do><call name="call">callee</call></do>
    <clobbers>r6</clobbers>
  </instruction>
  <instruction origin="version1.tdesc:56">
    <syntax>return</syntax>
    <do><call name="return"/></do>
  </instruction>
  <convention name="ccc">
    <preserved>r4</preserved>
    <pass name="integer">
      <arguments><list>r0 r1 r2 r3</list></arguments>
      <results>r0 r1</results>
    </pass>
  </convention>
  <frame>
    <stack_pointer>r7</stack_pointer>
    <alignment>4</alignment>
    <return_address>r6</return_address>
    <scratch>r5</scratch>
  </frame>
</description>
